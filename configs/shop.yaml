# A shop's home, product and cart pages, on generated data.
#
#   shortlist recommend configs/shop.yaml --user 1 --scene home --context country=DE
#   shortlist explain configs/shop.yaml --user 1 --scene product --item 101
#   shortlist check configs/shop.yaml

data:
  dataset: demo
  events:
    weights: {view: 1, purchase: 4, return: -4}  # a return cancels its purchase
    liked: {not: {rating: {lte: 2}}}             # one or two stars is no sign of interest

defaults:
  context.country: US                            # if the site does not say where the customer is

# Where suggestions come from. Each page picks some of these by name.
recall:
  - {type: item_cf, name: similar, values: weight, half_life: 90d}
  - {type: apriori, name: bought_together, min_support: 3}
  - {type: popular, name: best_sellers, within: 60d, by: country}
  - {type: new_items, name: arrivals, limit: 20}
  - {type: list, name: staff_picks, items: [139, 146, 223, 304, 410, 517]}
  - {type: popular, name: anything, fallback: true}  # so that a list is never short

# What is never shown, on any page.
filter:
  - {type: require, name: in_stock, where: {stock: {gt: 0}}}
  - {type: seen, name: bought_lately, events: [purchase, return], within: 730d}  # what was only viewed may come back
  - {type: blacklist, name: recalled, items: [113]}
  - type: blacklist
    name: no_stoves_abroad
    where: {title: {contains: Camp Stove}}
    when: {not: {context.country: US}}

# What counts for how much.
rank:
  weights:
    {similar: 0.45, bought_together: 0.15, best_sellers: 0.15, arrivals: 0, staff_picks: 0.05, stars: 0.15, fresh: 0.05}
  signals:
    - {type: attribute, name: stars, by: stats.mean_rating}
    - {type: freshness, name: fresh, half_life: 60d}

# Rules for the order, on every page.
mix:
  - {type: boost, name: sale, where: {tags: sale}, factor: 1.2}
  - {type: spread, name: brands, by: brand, max: 3, window: 10, relax: true}

scenes:
  home:
    mix:
      - {type: promote, name: launch, items: [139, 146], positions: [1]}  # 146 stands in if 139 cannot be shown
      - type: promote
        name: gift_season
        where: {tags: gift, stats.users: {gte: 20}}
        positions: [3]
        when: {now: {gte: 2035-11-15, lt: 2035-12-25}}
      - {type: quota, name: eco, where: {tags: eco}, min: 2}              # in every ten
      - {type: quota, name: not_too_dear, where: {price: {gte: 80}}, max: 2}
      - {type: explore, name: try_something_new, source: arrivals, positions: [8]}
      - {type: diversify, by: category, penalty: 0.8}

  product:                                       # "More like this"
    recall: [similar, bought_together, anything]
    filter:
      - {type: require, name: same_category, where: {category: $item.category}}
    mix:
      - {type: boost, name: same_brand, where: {brand: $item.brand}, factor: 1.3}
    without: [brands]

  cart:                                          # "Anything else?"
    recall: [bought_together, similar, anything]
    filter:
      - {type: require, name: add_ons, where: {price: {lte: $item.price}}}  # no dearer than the dearest in the cart
      - type: require
        name: within_budget
        where: {price: {lte: $context.budget}}
        when: {context.budget: {exists: true}}
    rank:
      weights: {bought_together: 0.7, similar: 0.3}
    mix:
      - {type: diversify, by: category, method: mmr, penalty: 0.85}

  new:                                           # a shelf of arrivals
    recall: [arrivals]
    rank: {weights: {arrivals: 1}}
