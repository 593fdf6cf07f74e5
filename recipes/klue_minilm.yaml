# KLUE-RE on a backbone that two CPU cores can train.
dataset_name: klue/klue
dataset_config_name: re
model_name_or_path: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
output_dir: outputs/klue_minilm
marker_style: typed_punctuation_korean
pair_prefix: question
frozen_layers: 0
hidden_dropout: 0
loss: cross_entropy
learning_rate: 1.5e-4
num_train_epochs: 2
warmup_steps: 0.05
calibrate: true
