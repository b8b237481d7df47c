# An orders service calls this gate before it saves a draft.
key: order-checks
name: Order checks
trigger: order.pre
definition:
  nodes:
    - id: minimum
      type: validate
      name: Orders start at 50
      config:
        conditions: { field: order.totalAmount, op: gte, value: 50 }
        message: 'Orders start at 50, and this one is {{order.totalAmount}}'

    - id: quantities
      type: validate
      name: Every line has a quantity
      config:
        conditions:
          field: order.items
          op: every
          where: { field: quantity, op: gt, value: 0 }

    - id: abroad
      type: if
      config:
        conditions: { field: order.country, op: ne, value: BR }

    - id: tax-id
      type: validate
      name: Exports need a tax id
      config:
        conditions: { field: order.customer.taxId, op: exists }
        message: 'A tax id is needed to ship to {{order.country}}'

    - id: points
      type: transform
      name: A loyalty point for every 10 spent
      config:
        set:
          - target: order.attributes.points
            compute:
              op: round
              args:
                - { op: divide, args: [{ from: order.totalAmount }, 10] }

    - id: checked
      type: set-status
      config: { statusTag: success, name: Checked, phase: order.pre }

  edges:
    - { from: minimum, to: quantities }
    - { from: quantities, to: abroad }
    - { from: abroad, to: tax-id, branch: then }
    - { from: abroad, to: points, branch: else }
    - { from: tax-id, to: points }
    - { from: points, to: checked }
