# BC5CDR: chemicals that induce diseases, in whole abstracts.
architecture: joint
model_name_or_path: FacebookAI/roberta-base
num_train_epochs: 10
