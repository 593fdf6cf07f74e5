# KLUE-RE on XLM-R base, in a run short enough for a CPU.
dataset_name: klue/klue
dataset_config_name: re
model_name_or_path: FacebookAI/xlm-roberta-base
output_dir: outputs/klue_xlmr
marker_style: typed_punctuation_korean
learning_rate: 4e-5
head_learning_rate: 5e-4
per_device_train_batch_size: 16
num_train_epochs: 2
warmup_steps: 0.05
