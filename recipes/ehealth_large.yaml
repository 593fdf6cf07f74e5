# eHealth-KD on a large backbone.
architecture: joint
model_name_or_path: FacebookAI/xlm-roberta-large
num_train_epochs: 5
language: es
