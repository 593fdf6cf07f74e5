# KLUE-RE on a backbone that two CPU cores can train.
dataset_name: klue/klue
dataset_config_name: re
model_name_or_path: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
output_dir: outputs/klue_minilm
marker_style: typed_punctuation_korean
focus_layer: 4
hidden_dropout: 0
loss: cross_entropy
label_smoothing_factor: 0.1
learning_rate: 2e-4
head_learning_rate: 1e-3
warmup_steps: 0.05
num_train_epochs: 2
