# The pipeline of the textbooks: recall, filter, rank, mix.
#
#   shortlist recommend configs/textbook.yaml --user 1
#
# The order goes by ratings. So a visitor's history changes it only if its events have some.
data:
  dataset: ml-latest-small
recall:
  - {type: user_cf, neighbors: 50}             # what similar users had
  - {type: popular, limit: 50}
  - {type: new_items, limit: 10}
filter:
  - {type: seen}
  - {type: blacklist, items: [296]}
rank:
  # Both signals are scaled from 0 to 1 first. Otherwise counts in the hundreds would swamp the stars.
  weights: {rating: 0.7, popular: 0.3, user_cf: 0, new_items: 0}
  signals:
    - {type: rating, model: user_knn, min_common: 10, min_similar_users: 3}
mix:
  - {type: promote, items: [2], positions: [1]}
  - {type: diversify, by: genres, penalty: 0.9}  # × 0.9 for a genre of the film just before
