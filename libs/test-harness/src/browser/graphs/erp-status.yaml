key: erp-status
name: Record what the ERP says of an order
trigger: erp.order.invoiced
definition:
  nodes:
    - id: record
      type: apply-order-status
      config:
        matchFrom: number
        statusTag: success
        name: Invoiced
        identifierFrom: invoice
