key: minimum-order
trigger: order.pre
definition:
  steps:
    - id: checks
      type: rules
      config:
        rules:
          - code: MIN_TOTAL
            conditions: { formula: order.total >= 100 }
            message: An order must come to at least 100
tests:
  - name: a small order is refused
    input: { order: { total: 20 } }
    expect: { outcome: rejected, violations: [MIN_TOTAL] }
  - name: the starter kit is allowed
    input: { order: { total: 80 } }
    expect: { outcome: succeeded }
