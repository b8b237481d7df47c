key: check-order
name: May this order be saved?
trigger: order.pre
definition:
  nodes:
    - id: minimum
      type: validate
      config:
        conditions: { field: order.totalCents, op: gte, value: 5000 }
        message: The minimum order is 5000 cents, and this one is {{order.totalCents}}
    - id: large
      type: if
      config:
        conditions: { field: order.totalCents, op: gte, value: 20000 }
    - id: free-shipping
      type: transform
      config:
        set:
          - { target: order.attributes.shipping, value: free }
    - id: accepted
      type: set-status
      config: { statusTag: success, name: Accepted, phase: intake }
  edges:
    - { from: minimum, to: large }
    - { from: large, to: free-shipping, branch: then }
    - { from: large, to: accepted, branch: else }
    - { from: free-shipping, to: accepted }
