# Every model on MovieLens 100K, in five folds. A held-out film is relevant if it was rated 4 or more.
#
#   shortlist benchmark configs/benchmarks/ml-100k.yaml --out ml-100k.html
#
# `social`, `embedding` and `list` need a file of their own, and nobody here has a film twice for `repeat` to find.
datasets:
  ml-100k:
    data: {dataset: ml-100k}
    set: {filter: [{type: seen}]}
split: {type: kfold, folds: 5}
threshold: 4
pipelines:
  item_cf: {recall: [{type: item_cf}]}
  user_cf: {recall: [{type: user_cf}]}
  ease: {recall: [{type: ease}]}
  rp3beta: {recall: [{type: rp3beta}]}
  als: {recall: [{type: als}]}
  bpr: {recall: [{type: bpr}]}
  covisit: {recall: [{type: covisit}]}
  apriori: {recall: [{type: apriori}]}
  content: {recall: [{type: content, fields: [title, genres]}]}
  new_items: {recall: [{type: new_items}]}
  user_knn: {recall: [{type: rating, model: user_knn}]}
  item_knn: {recall: [{type: rating, model: item_knn}]}
  svd: {recall: [{type: rating, model: svd}]}
  svdpp: {recall: [{type: rating, model: svdpp}]}
  nmf: {recall: [{type: rating, model: nmf}]}
  slope_one: {recall: [{type: rating, model: slope_one}]}
  co_clustering: {recall: [{type: rating, model: co_clustering}]}
  baseline: {recall: [{type: rating, model: baseline}]}
