# The gates of orders and of quotes both call this graph.
key: address
trigger: address.pre
definition:
  steps:
    - id: address
      type: rules
      config:
        rules:
          - { code: STATE, field: address.state, conditions: { formula: "matches(address.state, '^[A-Z]{2}$')" }, message: Give the state as two capitals }
          - { code: POSTCODE, field: address.postcode, conditions: { formula: digits(address.postcode).length == 8 }, message: A postcode has 8 digits }
