# KLUE-RE on the strongest Korean backbone. Needs a GPU. Its score is not measured.
dataset_name: klue/klue
dataset_config_name: re
model_name_or_path: klue/roberta-large
output_dir: outputs/klue
architecture: rbert
marker_style: typed_punctuation_korean
pair_prefix: question
learning_rate: 2e-5
num_train_epochs: 4
eval_steps: 500
