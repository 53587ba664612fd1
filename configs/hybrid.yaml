# Films like this one, with those first that this user would like most.
#
#   SHORTLIST_DATA=path/to/data shortlist recommend configs/hybrid.yaml --user 1 --title "toy story"
#
# Similarity finds, and the predicted rating ranks. An intersection of two top lists would often be empty; this is not.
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
  - {type: require, where: {stats.users: {gte: 20}}}  # a prediction from a few ratings is mostly chance
rank:
  weights: {rating: 0.5, content: 0.5}
  signals:
    - {type: rating, model: svd}
