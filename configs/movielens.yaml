# Films for MovieLens users. The set is looked for under $SHORTLIST_DATA/ml-latest-small, and else downloaded.
#
#   shortlist recommend configs/movielens.yaml --user 1
#
# To read such files from where you keep them, write this in place of `dataset`:
#
#   events: {path: ratings.csv, columns: {user: userId, item: movieId, rating: rating, time: timestamp}}
#   items: {path: movies.csv, columns: {item: movieId}, lists: {genres: "|"}}
data:
  dataset: ml-latest-small
recall:
  - {type: user_cf, neighbors: 50}
  - {type: item_cf, neighbors: 100}
  - {type: apriori}
  - {type: popular}
  - {type: new_items, limit: 20}
filter:
  - {type: seen}
  - {type: blacklist, items: [296]}
rank:
  type: weighted
  weights: {item_cf: 0.4, user_cf: 0.3, apriori: 0.1, popular: 0.15, new_items: 0.05}
mix:
  - {type: promote, items: [2], positions: [1]}
  - {type: diversify, by: genres, penalty: 0.9}
