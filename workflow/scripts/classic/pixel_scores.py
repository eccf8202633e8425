from holistic.features.vocabulary import WordMaps
from holistic.jobs.job import Job
from holistic.unaries.textonboost import TextonBoost, textonboost_scores

job = Job(snakemake)
words, classifier = job.images("descriptors", WordMaps), job.held_out("classifiers", TextonBoost)
job.write_each(words, lambda name: textonboost_scores(words[name], classifier(name)))
