# "Anything else?" at the till, from a file with a basket a line.
#
#   SHORTLIST_DATA=path/to/data shortlist recommend configs/basket.yaml --item "yogurt,tropical fruit"
#   SHORTLIST_DATA=path/to/data shortlist baskets configs/basket.yaml --min-support 0.01 --plot rules.png
data:
  events:
    path: ${SHORTLIST_DATA}/baskets/groceries.csv
    layout: baskets
recall:
  # Rules from one or two items of the cart. A lift near 1 would only say that nearly everyone buys milk.
  - {type: apriori, min_support: 0.003, max_size: 3, min_lift: 1.5}
  - {type: popular, fallback: true}
