"""Training code: the teacher, word vectors, training data, and the fast model's learner."""
