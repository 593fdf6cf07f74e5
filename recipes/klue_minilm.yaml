# KLUE-RE on a backbone that two CPU cores can train.
dataset_name: klue/klue
dataset_config_name: re
model_name_or_path: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
output_dir: outputs/klue_minilm
marker_style: typed_punctuation_korean
learning_rate: 1.5e-4
num_train_epochs: 2
