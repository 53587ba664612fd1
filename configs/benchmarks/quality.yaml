# Five public tasks: three about the next item, and two about the next fortnight's purchases.
#
#   SHORTLIST_DATA=path/to/data shortlist benchmark configs/benchmarks/quality.yaml --out quality.html
#
# Every event counts as interest, whatever its rating or quantity. docs/evaluation.md credits the data.
datasets:
  ml100k:
    data:
      dataset: ml-100k
      events: {columns: {rating: null}}
    <<: &next_item
      split: leave_last
      set: {filter: [{type: seen}]}
      pipelines: [item_cf, als, ease, rp3beta, covisit]
  movielens:
    data:
      dataset: ml-latest-small
      events: {columns: {rating: null}}
    <<: *next_item
  beauty:
    data:
      events: {path: "${SHORTLIST_DATA}/amazon-beauty/events.csv.gz", columns: {time: step}}
      items: {path: "${SHORTLIST_DATA}/amazon-beauty/items.csv", lists: {tags: "|"}}
    <<: *next_item
  retail:
    data:
      events:
        path: ${SHORTLIST_DATA}/online-retail/online_retail.csv.gz
        columns: {weight: null, basket: null}
        where: {Quantity: {gt: 0}, CustomerID: {exists: true}}
    <<: &next_fortnight   # buying again counts, so there is no `seen`
      split: {type: time, last: 14d}
      new_users: false
      pipelines: [item_cf, als, rp3beta, repeat]
  journey:
    data:
      events:
        path: ${SHORTLIST_DATA}/complete-journey/transactions.parquet
        columns: {weight: null, basket: null}
    <<: *next_fortnight
pipelines:
  item_cf: {recall: [{type: item_cf}]}
  als: {recall: [{type: als}]}
  ease: {recall: [{type: ease}]}
  rp3beta: {recall: [{type: rp3beta}]}
  covisit: {recall: [{type: covisit}]}
  repeat: {recall: [{type: repeat}, {type: popular, fallback: true}]}
