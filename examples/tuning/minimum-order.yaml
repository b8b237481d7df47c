key: minimum-order
trigger: order.pre
definition:
  nodes:
    - id: minimum
      type: validate
      config:
        conditions: { field: total, op: gte, value: 50 }
        message: The order is too small.
  loop:
    proposer: { pipeline: tune-minimum }
    schedule: 0 6 * * MON
    goal: { measure: margin, direction: up }
    instructions: Never go above 100.
