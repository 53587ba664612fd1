# Anime, from ratings out of 10 in which -1 means watched but not rated.
#
#   SHORTLIST_DATA=path/to/data shortlist recommend configs/anime.yaml --title "cowboy bebop"
#   SHORTLIST_DATA=path/to/data shortlist recommend configs/anime.yaml --user 3
data:
  events:
    path: ${SHORTLIST_DATA}/anime/ratings.csv
    unrated: -1
    liked: {not: {rating: {lt: 6}}}            # what was watched and not rated counts as liked
  items:
    path: ${SHORTLIST_DATA}/anime/anime.csv
    lists: {Genres: ","}
recall:
  - {type: item_cf, shrink: 10}
  - {type: content, fields: [Genres, Type], limit: 30}  # reaches shows that are newer than the ratings
  - {type: popular, fallback: true}
filter:
  - {type: seen}
  - {type: blacklist, where: {Genres: Hentai}}
rank:
  weights: {item_cf: 0.55, content: 0.25, acclaim: 0.2}
  signals:
    - {type: attribute, name: acclaim, by: Score}
mix:
  - {type: diversify, by: Genres, method: mmr}
