key: fulfil-order
name: Book a saved order, wait for its payment, and ship it
trigger: order.post
index: { customer: order.customer, total: order.totalCents }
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
                price: { formula: item.unitCents / 100 }
    - id: book
      type: parallel
      config:
        branches:
          - name: erp
            definition:
              steps:
                - id: create
                  type: http-request
                  config:
                    connection: erp
                    method: POST
                    url: /sales-orders
                    body: { reference: '{{order.id}}', lines: '{{lines}}' }
                    saveAs: sale
                  undo:
                    type: http-request
                    config:
                      { connection: erp, method: DELETE, url: '/sales-orders/{{sale.body.number}}' }
          - name: warehouse
            definition:
              steps:
                - id: reserve
                  type: http-request
                  config:
                    connection: warehouse
                    method: POST
                    url: /reservations
                    body: { reference: '{{order.id}}', lines: '{{lines}}' }
                    saveAs: stock
                  undo:
                    type: http-request
                    config:
                      {
                        connection: warehouse,
                        method: DELETE,
                        url: '/reservations/{{stock.body.number}}',
                      }
    - id: booked
      type: set-status
      config: { statusTag: success, name: 'Booked as {{sale.body.number}}', immediate: true }
      undo:
        type: set-status
        config: { statusTag: error, name: Called off }
    # A payment that came before this step is not missed. After two days the run fails.
    - id: paid
      type: wait-for-event
      config:
        resource: 'order:{{order.id}}'
        types: [erp.payment.received]
        timeoutMs: 172800000
        saveAs: payment
      undo:
        type: http-request
        config:
          connection: erp
          method: POST
          url: /refunds
          body: { reference: '{{order.id}}', invoice: '{{payment.payload.invoice}}' }
    - id: large
      type: if
      config:
        conditions: { formula: order.totalCents > $vars.APPROVAL_CENTS }
    - id: sign-off
      type: approval
      config:
        title: 'Ship an order of {{order.totalCents}} cents to {{order.customer}}?'
    - id: ship
      type: http-request
      config:
        connection: warehouse
        method: POST
        url: /shipments
        body: { reference: '{{order.id}}', reservation: '{{stock.body.number}}' }
    - id: shipped
      type: set-status
      config: { statusTag: success, name: 'Shipped under {{payment.payload.invoice}}' }
  edges:
    - { from: lines, to: book }
    - { from: book, to: booked }
    - { from: booked, to: paid }
    - { from: paid, to: large }
    - { from: large, to: sign-off, branch: then }
    - { from: large, to: ship, branch: else }
    - { from: sign-off, to: ship, branch: approve }
    - { from: ship, to: shipped }
