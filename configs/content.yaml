# Films that are described alike. A film needs no ratings to be found.
#
#   SHORTLIST_DATA=path/to/data shortlist recommend configs/content.yaml --title "toy story"
data:
  events: ${SHORTLIST_DATA}/ml-latest-small/ratings.csv
  items:
    path: ${SHORTLIST_DATA}/ml-latest-small/movies.csv
    lists: {genres: "|"}
    join:
      - {path: "${SHORTLIST_DATA}/ml-latest-small/tags.csv", key: movieId}  # a film's tags become one list
recall:
  - {type: content, fields: [tag, genres, title], stop_words: english}
filter:
  - {type: seen}
rank:
  normalize: none                              # so that the scores are the cosines
