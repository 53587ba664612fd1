# A shop's home page, on generated data.
#
#   shortlist recommend configs/quickstart.yaml --user 1
data:
  dataset: demo
recall:
  - {type: item_cf}                            # like what they bought
  - {type: apriori, min_support: 3}            # often in the same basket
  - {type: popular, within: 30d}               # selling well now; also fills a newcomer's list
  - {type: new_items, limit: 10}
filter:
  - {type: seen}
  - {type: blacklist, items: [113]}            # out of stock
rank:
  type: weighted
  weights: {item_cf: 0.55, apriori: 0.2, popular: 0.2, new_items: 0.05}
mix:
  - {type: promote, items: [139], positions: [3]}
  - {type: diversify, by: category, penalty: 0.8}
