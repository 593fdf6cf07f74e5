# KLUE-RE on XLM-R large. Its lowest layers are frozen and its highest focused, so a CPU can train it.
dataset_name: klue/klue
dataset_config_name: re
model_name_or_path: FacebookAI/xlm-roberta-large
output_dir: outputs/klue_xlmr_large
marker_style: typed_punctuation_korean
frozen_layers: 9
focus_layer: 17
early_exits: false
hidden_dropout: 0
loss: cross_entropy
label_smoothing_factor: 0.1
learning_rate: 5e-5
head_learning_rate: 5e-4
num_train_epochs: 1
warmup_steps: 0.05
calibrate: true
