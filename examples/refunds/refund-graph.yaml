key: refund-graph
name: Refund an order
trigger: event.RefundAsked
definition:
  nodes:
    - id: large
      type: if
      config:
        conditions: { field: amount, op: gt, value: 500 }
    - id: sign-off
      type: approval
      config:
        title: 'Refund {{amount}} for order {{orderId}}?'
        message: '{{reason}}'
        assignees: ['group:finance']
        requester: '{{askedBy}}'
        quorum: 2
        remindAfterMs: 86400000
    - id: pay-back
      type: http-request
      config:
        method: POST
        url: '{{vars.PAYMENTS_URL}}/refunds'
        body: { orderId: '{{orderId}}', amount: '{{amount}}' }
    - id: tell
      type: notify
      config:
        parseMode: markdown
        text: 'Order **{{orderId}}** has been refunded.'
  edges:
    - { from: large, to: sign-off, branch: then }
    - { from: large, to: pay-back, branch: else }
    # Only "approve" takes this edge. A denial or an expiry ends the run as rejected.
    - { from: sign-off, to: pay-back }
    - { from: pay-back, to: tell }
