# A gate that reads its limits from variables. Try it with:
#
#   penstock apply examples/order-gate/dispatch
#   penstock trigger dispatch.check '{"total": 120, "placedAt": "18:30", "quote": {"freight": 9}}'
key: check-dispatch
trigger: dispatch.check
# The trigger does not end in ".pre", so this says that callers wait for the answer.
gate: true
definition:
  nodes:
    - id: maximum
      type: validate
      config:
        conditions: { field: total, op: lte, valueFrom: $vars.MAX_TOTAL }
        message: 'Orders end at {{vars.MAX_TOTAL}}'

    - id: freight
      type: transform
      config:
        set:
          - { target: freight, from: quote.freight, ifMissing: fail }
          - { target: carrier, value: post }
          - { target: carrier, from: quote.carrier, ifMissing: keep }
          - { target: ships, value: today }

    - id: late
      type: if
      config:
        conditions: { field: placedAt, op: gte, valueFrom: $vars.CUT_OFF }

    - id: tomorrow
      type: transform
      config:
        set: [{ target: ships, value: tomorrow }]

  edges:
    - { from: maximum, to: freight }
    - { from: freight, to: late }
    - { from: late, to: tomorrow, branch: then }
