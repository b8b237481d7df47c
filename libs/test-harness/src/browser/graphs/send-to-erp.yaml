key: send-to-erp
name: Send a saved order to the ERP
trigger: order.post
concurrency: { limit: 1, keyFrom: order.id }
definition:
  nodes:
    - id: lines
      type: transform
      config:
        set:
          - target: lines
            map:
              items: order.items
              as: item
              fields:
                material: { from: item.sku }
                quantity: { from: item.quantity }
                price:
                  compute: { op: divide, args: [{ from: item.unitCents }, 100] }
    - id: create
      type: http-request
      config:
        method: POST
        connection: erp
        url: /sales-orders
        body: { reference: '{{order.id}}', customer: '{{order.customer}}', lines: '{{lines}}' }
        saveAs: erp
    # Before the key is set, so that the ERP's own status cannot come first in the history.
    - id: sent
      type: set-status
      config:
        statusTag: success
        name: Sent to the ERP as {{erp.body.number}}
        phase: erp
        immediate: true
    - id: remember-number
      type: set-subject-key
      config: { key: externalCode, from: erp.body.number }
  edges:
    - { from: lines, to: create }
    - { from: create, to: sent }
    - { from: sent, to: remember-number }
