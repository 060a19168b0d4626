title: spacy-affect
description: Train, evaluate and package a recognizer of the ten NRC affects.

# Override one with a dot before it: spacy project run all . --vars.steps 2000
vars:
  version: "0.3.0"
  seed: 0
  # A file or a directory, in any format that `affect score` reads.
  own_articles: assets/own
  default_corpus: true
  # Follow the links of NewsAPI articles for their whole text. Needs the fulltext extra.
  full_text: false
  steps: 14000
  withheld_steps: 3000
  baseline_steps: 2400
  release_steps: 48000
  encoder: sentence-transformers/all-mpnet-base-v2
  rated_texts: 250000

directories: [assets/own, corpus, training/baseline, training/metrics, training/release, packages]

workflows:
  all: [fetch, label, train, evaluate, compare, package]
  baseline: [fetch, label, train-baseline, evaluate-baseline]
  withheld: [fetch, label, label-withheld, train-withheld, evaluate-withheld]
  vectors: [train-teacher, build-vectors]
  release: [train-teacher, build-vectors, rate-news, label-release, train-release, ship]
  classifiers: [reproduce-classifiers]

commands:
  - name: fetch
    help: "Gather articles: NewsAPI if NEWSAPI_KEY is set, your own, and the default corpus. Use --force to fetch again."
    script:
      - >-
        python -m scripts.fetch assets/queries.txt "${vars.own_articles}" assets/articles.jsonl
        --use-default=${vars.default_corpus} --full-text=${vars.full_text}
    deps:
      - assets/queries.txt
      - ${vars.own_articles}
      - scripts/fetch.py
      - src/spacy_affect/fetch/newsapi.py
      - workflow/datasets/news.py
    outputs:
      - assets/articles.jsonl

  - name: label
    help: "Split the sentences 60/40 and weak-label them."
    script:
      - python -m scripts.split assets/articles.jsonl corpus/sentences.parquet --seed=${vars.seed}
      - >-
        python -m scripts.label corpus/sentences.parquet corpus training/metrics/rules.json
        --seed=${vars.seed}
    deps:
      - assets/articles.jsonl
      - src/spacy_affect/models/fast/shipped/vectors.npz
      - src/spacy_affect/models/fast/shipped/network.npz
      - scripts/label.py
      - scripts/split.py
      - src/spacy_affect/batching.py
      - src/spacy_affect/models/fast/encoder_cache.py
      - src/spacy_affect/models/fast/features.py
      - src/spacy_affect/models/fast/forward.py
      - src/spacy_affect/models/fast/model.py
      - src/spacy_affect/models/fast/network.py
      - src/spacy_affect/models/fast/spelling.py
      - src/spacy_affect/models/fast/vectors.py
      - src/spacy_affect/text/boundaries.py
      - src/spacy_affect/text/flags.py
      - src/spacy_affect/text/function_words.py
      - src/spacy_affect/text/identity.py
      - src/spacy_affect/text/language.py
      - src/spacy_affect/text/markup.py
      - src/spacy_affect/text/patterns.py
      - src/spacy_affect/text/placeholders.py
      - src/spacy_affect/text/prefilter.py
      - src/spacy_affect/text/quotations.py
      - src/spacy_affect/text/repair.py
      - src/spacy_affect/text/scanner.py
      - src/spacy_affect/text/sentences.py
      - src/spacy_affect/text/targets.py
      - src/spacy_affect/text/terms.py
      - src/spacy_affect/text/token_cache.py
      - src/spacy_affect/text/tokens.py
      - src/spacy_affect/text/word_senses.py
      - workflow/evaluation/doc_tables.py
      - workflow/evaluation/results.py
      - workflow/labelling/candidates.py
      - workflow/labelling/docbins.py
      - workflow/labelling/lexicon.py
      - workflow/labelling/neutral_senses.py
      - workflow/labelling/rules.py
      - workflow/labelling/splits.py
      - workflow/labelling/weak_labels.py
      - workflow/labelling/withheld_words.py
      - workflow/schema.py
      - workflow/training/augmentation.py
      - workflow/training/misspelling.py
      - workflow/training/model_ratings.py
      - workflow/training/rhetoric_templates.py
      - workflow/training/synthetic_sentences.py
      - workflow/training/template_words.py
      - workflow/training/training_data.py
    outputs:
      - corpus/sentences.parquet
      - corpus/train.spacy
      - corpus/extra.spacy
      - corpus/dev.spacy
      - training/metrics/rules.json

  - name: train
    help: "Train the recognizer from random weights."
    script:
      - >-
        python -m scripts.train configs/affect.cfg --output training/affect --paths.train
        corpus/train.spacy --paths.extra corpus/extra.spacy --paths.dev corpus/dev.spacy
        --system.seed ${vars.seed} --training.max_steps ${vars.steps}
    deps:
      - corpus/train.spacy
      - corpus/extra.spacy
      - corpus/dev.spacy
      - configs/affect.cfg
      - scripts/train.py
      - src/spacy_affect/models/fast/backward.py
      - src/spacy_affect/models/fast/encoder_cache.py
      - src/spacy_affect/models/fast/features.py
      - src/spacy_affect/models/fast/network.py
      - src/spacy_affect/pipeline/recognizer.py
      - workflow/metrics.py
      - workflow/schema.py
      - workflow/training/examples.py
      - workflow/training/learner.py
      - workflow/training/loss.py
    outputs:
      - training/affect/model-last

  - name: evaluate
    help: "Measure precision, recall and F1 for each affect."
    script:
      - >-
        python -m scripts.evaluate training/affect/model-last corpus/dev.spacy
        training/metrics/evaluation.json
    deps:
      - training/affect/model-last
      - corpus/dev.spacy
      - scripts/evaluate.py
      - workflow/evaluation/accuracy_page.py
      - workflow/evaluation/doc_tables.py
      - workflow/evaluation/plots.py
      - workflow/evaluation/probe_words.py
      - workflow/evaluation/recognition.py
      - workflow/evaluation/results.py
      - workflow/labelling/baseline.py
      - workflow/labelling/lexicon.py
      - workflow/labelling/neutral_senses.py
      - workflow/labelling/withheld_words.py
      - workflow/metrics.py
      - workflow/schema.py
    outputs:
      - training/metrics/evaluation.json
      - training/metrics/evaluation.png

  - name: compare
    help: "Correlate our polarity with NRCLex, VADER and, once it is built, the baseline."
    script:
      - >-
        python -m scripts.compare training/affect/model-last training/baseline/model-last
        corpus/sentences.parquet training/metrics/comparison.json
    deps:
      - training/affect/model-last
      - training/baseline
      - corpus/sentences.parquet
      - scripts/compare.py
      - workflow/evaluation/comparison.py
      - workflow/evaluation/doc_tables.py
      - workflow/evaluation/plots.py
      - workflow/evaluation/results.py
      - workflow/external_scorers.py
      - workflow/systems.py
    outputs:
      - training/metrics/comparison.json
      - training/metrics/comparison.md
      - training/metrics/comparison.png

  - name: package
    help: "Build the wheels of en_affect_ner and the library."
    script:
      - >-
        python -m scripts.package training/affect/model-last training/metrics/evaluation.json
        docs/model-card.md packages ${vars.version}
    deps:
      - training/affect/model-last
      - training/metrics/evaluation.json
      - docs/model-card.md
      - pyproject.toml
      - scripts/package.py
    outputs:
      - packages/en_affect_ner-${vars.version}-py3-none-any.whl
      - packages/MODEL_CARD.md

  - name: train-baseline
    help: "Rebuild the original recipe: stock ner on plain lexicon matches."
    script:
      - python -m scripts.label_baseline corpus/sentences.parquet corpus/baseline
      - >-
        python -m scripts.train configs/baseline.cfg --output training/baseline --paths.train
        corpus/baseline/train.spacy --paths.dev corpus/baseline/dev.spacy --system.seed
        ${vars.seed} --training.max_steps ${vars.baseline_steps}
    deps:
      - corpus/sentences.parquet
      - configs/baseline.cfg
      - scripts/label_baseline.py
      - scripts/train.py
      - workflow/labelling/baseline.py
      - workflow/labelling/lexicon.py
      - workflow/labelling/neutral_senses.py
      - workflow/metrics.py
      - workflow/schema.py
      - workflow/training/examples.py
      - workflow/training/learner.py
      - workflow/training/loss.py
    outputs:
      - training/baseline/model-last

  - name: evaluate-baseline
    help: "Measure the baseline as ours is measured."
    script:
      - >-
        python -m scripts.evaluate training/baseline/model-last corpus/dev.spacy
        training/metrics/baseline.json --limit=1000
    deps:
      - training/baseline/model-last
      - corpus/dev.spacy
      - scripts/evaluate.py
      - workflow/evaluation/accuracy_page.py
      - workflow/evaluation/doc_tables.py
      - workflow/evaluation/plots.py
      - workflow/evaluation/probe_words.py
      - workflow/evaluation/recognition.py
      - workflow/evaluation/results.py
      - workflow/labelling/baseline.py
      - workflow/labelling/lexicon.py
      - workflow/labelling/neutral_senses.py
      - workflow/labelling/withheld_words.py
      - workflow/metrics.py
      - workflow/schema.py
    outputs:
      - training/metrics/baseline.json

  - name: label-withheld
    help: "Label a corpus without a tenth of the word families."
    script:
      - >-
        python -m scripts.label_withheld corpus/sentences.parquet corpus/withheld
        --seed=${vars.seed}
    deps:
      - corpus/sentences.parquet
      - scripts/label_withheld.py
      - src/spacy_affect/batching.py
      - src/spacy_affect/models/fast/encoder_cache.py
      - src/spacy_affect/models/fast/features.py
      - src/spacy_affect/models/fast/forward.py
      - src/spacy_affect/models/fast/model.py
      - src/spacy_affect/models/fast/network.py
      - src/spacy_affect/models/fast/spelling.py
      - src/spacy_affect/models/fast/vectors.py
      - src/spacy_affect/text/boundaries.py
      - src/spacy_affect/text/flags.py
      - src/spacy_affect/text/function_words.py
      - src/spacy_affect/text/identity.py
      - src/spacy_affect/text/language.py
      - src/spacy_affect/text/markup.py
      - src/spacy_affect/text/patterns.py
      - src/spacy_affect/text/placeholders.py
      - src/spacy_affect/text/prefilter.py
      - src/spacy_affect/text/quotations.py
      - src/spacy_affect/text/repair.py
      - src/spacy_affect/text/scanner.py
      - src/spacy_affect/text/sentences.py
      - src/spacy_affect/text/targets.py
      - src/spacy_affect/text/terms.py
      - src/spacy_affect/text/token_cache.py
      - src/spacy_affect/text/tokens.py
      - src/spacy_affect/text/word_senses.py
      - workflow/labelling/baseline.py
      - workflow/labelling/candidates.py
      - workflow/labelling/docbins.py
      - workflow/labelling/lexicon.py
      - workflow/labelling/neutral_senses.py
      - workflow/labelling/rules.py
      - workflow/labelling/weak_labels.py
      - workflow/labelling/withheld_words.py
      - workflow/schema.py
      - workflow/training/augmentation.py
      - workflow/training/misspelling.py
      - workflow/training/model_ratings.py
      - workflow/training/rhetoric_templates.py
      - workflow/training/synthetic_sentences.py
      - workflow/training/template_words.py
      - workflow/training/training_data.py
    outputs:
      - corpus/withheld

  - name: train-withheld
    help: "Train our recognizer and the baseline on it."
    script:
      - >-
        python -m scripts.train configs/affect.cfg --output training/withheld/ours --paths.train
        corpus/withheld/train.spacy --paths.dev corpus/withheld/dev.spacy --system.seed
        ${vars.seed} --training.max_steps ${vars.withheld_steps}
      - >-
        python -m scripts.train configs/baseline.cfg --output training/withheld/baseline
        --paths.train corpus/withheld/baseline-train.spacy --paths.dev
        corpus/withheld/baseline-dev.spacy --system.seed ${vars.seed} --training.max_steps
        ${vars.baseline_steps}
    deps:
      - corpus/withheld
      - configs/baseline.cfg
      - configs/affect.cfg
      - scripts/train.py
      - src/spacy_affect/models/fast/backward.py
      - src/spacy_affect/models/fast/encoder_cache.py
      - src/spacy_affect/models/fast/features.py
      - src/spacy_affect/models/fast/network.py
      - src/spacy_affect/pipeline/recognizer.py
      - workflow/metrics.py
      - workflow/schema.py
      - workflow/training/examples.py
      - workflow/training/learner.py
      - workflow/training/loss.py
    outputs:
      - training/withheld

  - name: evaluate-withheld
    help: "Measure both on the withheld families."
    script:
      - >-
        python -m scripts.evaluate_withheld training/withheld/ours/model-last
        training/withheld/baseline/model-last corpus/withheld/test.spacy
        training/metrics/withheld.json
    deps:
      - training/withheld
      - corpus/withheld
      - scripts/evaluate_withheld.py
      - workflow/evaluation/doc_tables.py
      - workflow/evaluation/plots.py
      - workflow/evaluation/probe_words.py
      - workflow/evaluation/recognition.py
      - workflow/evaluation/results.py
      - workflow/labelling/baseline.py
      - workflow/labelling/lexicon.py
      - workflow/labelling/neutral_senses.py
      - workflow/labelling/withheld_words.py
      - workflow/metrics.py
      - workflow/schema.py
    outputs:
      - training/metrics/withheld.json
      - training/metrics/withheld.png

  - name: train-teacher
    help: "Train the accurate model on people's ratings. Needs the release extra."
    script:
      - python -m scripts.train_teacher training/release/adapter.safetensors
    deps:
      - scripts/train_teacher.py
      - workflow/datasets/human_ratings.py
      - workflow/datasets/label_mappings.py
      - workflow/datasets/public.py
      - workflow/schema.py
      - workflow/training/evidence_head.py
      - workflow/training/misspelling.py
      - workflow/training/rhetoric_templates.py
      - workflow/training/synthetic_sentences.py
      - workflow/training/teacher.py
      - workflow/training/template_words.py
    outputs:
      - training/release/adapter.safetensors

  - name: build-vectors
    help: "Build the lexicon-free word vectors. Needs the release extra."
    script:
      - >-
        python -m scripts.build_vectors ${vars.encoder} training/release/adapter.safetensors
        training/release/vectors.npz
    deps:
      - training/release/adapter.safetensors
      - scripts/build_vectors.py
      - workflow/datasets/allsides.py
      - workflow/datasets/human_ratings.py
      - workflow/datasets/label_mappings.py
      - workflow/datasets/news.py
      - workflow/datasets/public.py
      - workflow/schema.py
      - workflow/training/vocabulary.py
      - workflow/training/word_vectors.py
    outputs:
      - training/release/vectors.npz

  - name: rate-news
    help: "Rate news sentences with the teacher model. Needs the release extra."
    script:
      - >-
        python -m scripts.rate_news training/release/adapter.safetensors
        training/release/ratings.parquet --count=${vars.rated_texts}
    deps:
      - training/release/adapter.safetensors
      - scripts/rate_news.py
      - workflow/datasets/allsides.py
      - workflow/datasets/human_ratings.py
      - workflow/datasets/label_mappings.py
      - workflow/datasets/news.py
      - workflow/datasets/public.py
      - workflow/schema.py
      - workflow/training/distillation.py
      - workflow/training/model_ratings.py
    outputs:
      - training/release/ratings.parquet

  - name: label-release
    help: "Weak-label everything that people or the teacher rated."
    script:
      - >-
        python -m scripts.label_release training/release/ratings.parquet
        training/release/vectors.npz corpus/release --seed=${vars.seed}
    deps:
      - training/release/ratings.parquet
      - training/release/vectors.npz
      - scripts/label_release.py
      - src/spacy_affect/batching.py
      - src/spacy_affect/models/fast/encoder_cache.py
      - src/spacy_affect/models/fast/features.py
      - src/spacy_affect/models/fast/forward.py
      - src/spacy_affect/models/fast/model.py
      - src/spacy_affect/models/fast/network.py
      - src/spacy_affect/models/fast/spelling.py
      - src/spacy_affect/models/fast/vectors.py
      - src/spacy_affect/text/boundaries.py
      - src/spacy_affect/text/flags.py
      - src/spacy_affect/text/function_words.py
      - src/spacy_affect/text/identity.py
      - src/spacy_affect/text/language.py
      - src/spacy_affect/text/markup.py
      - src/spacy_affect/text/patterns.py
      - src/spacy_affect/text/placeholders.py
      - src/spacy_affect/text/prefilter.py
      - src/spacy_affect/text/quotations.py
      - src/spacy_affect/text/repair.py
      - src/spacy_affect/text/scanner.py
      - src/spacy_affect/text/sentences.py
      - src/spacy_affect/text/targets.py
      - src/spacy_affect/text/terms.py
      - src/spacy_affect/text/token_cache.py
      - src/spacy_affect/text/tokens.py
      - src/spacy_affect/text/word_senses.py
      - workflow/datasets/human_ratings.py
      - workflow/datasets/label_mappings.py
      - workflow/datasets/public.py
      - workflow/labelling/candidates.py
      - workflow/labelling/docbins.py
      - workflow/labelling/lexicon.py
      - workflow/labelling/neutral_senses.py
      - workflow/labelling/rules.py
      - workflow/labelling/weak_labels.py
      - workflow/labelling/withheld_words.py
      - workflow/schema.py
      - workflow/training/augmentation.py
      - workflow/training/misspelling.py
      - workflow/training/model_ratings.py
      - workflow/training/rhetoric_templates.py
      - workflow/training/synthetic_sentences.py
      - workflow/training/template_words.py
      - workflow/training/training_data.py
    outputs:
      - corpus/release

  - name: train-release
    help: "Train the network that the library bundles."
    script:
      - >-
        python -m scripts.train configs/affect.cfg --output training/release/network --paths.train
        corpus/release/train.spacy --paths.dev corpus/release/dev.spacy --paths.word_vectors
        training/release/vectors.npz --system.seed ${vars.seed} --training.max_steps
        ${vars.release_steps}
    deps:
      - corpus/release
      - configs/affect.cfg
      - scripts/train.py
      - src/spacy_affect/models/fast/backward.py
      - src/spacy_affect/models/fast/encoder_cache.py
      - src/spacy_affect/models/fast/features.py
      - src/spacy_affect/models/fast/network.py
      - src/spacy_affect/pipeline/recognizer.py
      - workflow/metrics.py
      - workflow/schema.py
      - workflow/training/examples.py
      - workflow/training/learner.py
      - workflow/training/loss.py
    outputs:
      - training/release/network/model-last

  - name: ship
    help: "Calibrate that network and replace both bundled models."
    script:
      - python -m scripts.ship training/release/network/model-last training/release/adapter.safetensors
    deps:
      - training/release/adapter.safetensors
      - training/release/network/model-last
      - scripts/ship.py
      - workflow/datasets/human_ratings.py
      - workflow/datasets/label_mappings.py
      - workflow/datasets/news.py
      - workflow/datasets/public.py
      - workflow/external_scorers.py
      - workflow/metrics.py
      - workflow/schema.py
      - workflow/systems.py
      - workflow/training/calibration.py
    outputs:
      - src/spacy_affect/models/fast/shipped/vectors.npz
      - src/spacy_affect/models/fast/shipped/network.npz
      - src/spacy_affect/models/fast/shipped/common_words.npz

  - name: measure
    help: "Compare the bundled models with VADER, NRCLex and the baseline, and write the tables of docs/accuracy.md."
    script:
      - >-
        python -m scripts.measure training/metrics/agreement.json
        --trained=training/affect/model-last --baseline=training/baseline/model-last

  - name: reproduce-classifiers
    help: "Run four published classifiers' methods and ours on their data. Needs the classify extra."
    script:
      - python -m scripts.reproduce_classifiers training/metrics/classifiers.json
    deps:
      - src/spacy_affect/models/fast/shipped/network.npz
      - scripts/reproduce_classifiers.py
      - src/spacy_affect/classify/ensemble.py
      - src/spacy_affect/models/fast/classifier.py
      - src/spacy_affect/models/fast/fine_tuning.py
      - workflow/datasets/human_ratings.py
      - workflow/datasets/label_mappings.py
      - workflow/datasets/public.py
      - workflow/evaluation/doc_tables.py
      - workflow/evaluation/published_classifiers.py
      - workflow/evaluation/results.py
      - workflow/schema.py
    outputs:
      - training/metrics/classifiers.json

  - name: benchmark
    help: "Time every interface against VADER and NRCLex, and write the tables of docs/speed.md."
    script:
      - python -m scripts.benchmark training/metrics/speed.json
    deps:
      - assets/articles.jsonl
