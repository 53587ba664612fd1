# Lists for people, and of products, that the log knows nothing about.
#
#   shortlist recommend configs/cold_start.yaml --context interests="camping gear" --context country=DE
data:
  dataset: demo
recall:
  - {type: content, fields: [title, category, tags]}  # the words of a sign-up form, as context.interests
  - {type: popular, by: country}               # from the context, or else from the user's row
  - {type: new_items, limit: 20}
  - {type: item_cf}                            # takes over from the first click
  # With a file of the columns user and friend, add what their friends had:
  # - {type: social, path: friends.csv}
filter:
  - {type: seen}
rank:
  weights: {item_cf: 0.4, content: 0.35, popular: 0.25, new_items: 0}
mix:
  - {type: explore, source: new_items, positions: [6]}  # a new product needs to be shown to get its first events
