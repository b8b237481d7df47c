key: quote
trigger: quote.pre
definition:
  steps:
    - { id: shared, type: call-pipeline, config: { pipeline: address } }
