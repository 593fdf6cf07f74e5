# CoNLL04 on a large backbone.
architecture: joint
model_name_or_path: FacebookAI/roberta-large
num_train_epochs: 10
