# Films like this one, in the order of how much this user would like them.
#
#   SHORTLIST_DATA=path/to/data shortlist recommend configs/hybrid.yaml --user 1 --title "toy story"
#
# One model finds and the other ranks. An intersection of their two top lists would often be empty; this is not.
data:
  # The ratings have MovieLens ids and the catalogue has TMDB's. Both are small numbers, so they seem to match,
  # but only the links say which film is which.
  events:
    path: ${SHORTLIST_DATA}/the-movies-dataset/ratings_small.csv
    join:
      - {path: "${SHORTLIST_DATA}/the-movies-dataset/links_small.csv", key: movieId}
    columns: {item: tmdbId}
  items:
    path: ${SHORTLIST_DATA}/the-movies-dataset/movies.csv
    lists: {genres: "|"}
recall:
  - {type: content, fields: [genres, title], stop_words: english, limit: 30}
filter:
  - {type: seen}
  - {type: require, where: {stats.users: {gte: 3}}}  # nothing can be predicted for a film that nobody rated
rank:
  weights: {rating: 1, content: 0}
  signals:
    - {type: rating, model: svd}
  normalize: none                              # so that the scores are the predicted stars
