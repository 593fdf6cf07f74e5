# The whole prize-winning system: three models on five folds each, and their soft vote. Its score is not measured.
dataset_name: klue/klue
dataset_config_name: re
output_dir: outputs/writeup
members: [rbert, entity_first, concat]
num_folds: 5
