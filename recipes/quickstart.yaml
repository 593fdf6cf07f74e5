# A small pair model on the bundled Korean and English rows.
dataset_name: sample
dataset_config_name: bilingual
model_name_or_path: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
output_dir: outputs/quickstart
marker_style: typed_punctuation_korean
learning_rate: 1.5e-4
per_device_train_batch_size: 16
num_train_epochs: 6
