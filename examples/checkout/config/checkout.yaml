key: checkout
trigger: checkout.pre
definition:
  steps:
    - id: tidy
      type: transform
      config:
        set:
          - { target: email, formula: "lower(trim(coalesce(email, '')))" }
          - { target: taxId, formula: "digits(coalesce(taxId, ''))" }
          - { target: tax, formula: 'sum(items.map(i, round(i.price * i.quantity * i.taxRate, 2)))' }
          - { target: total, formula: 'sum(items.map(i, i.price * i.quantity)) + tax' }
          - { target: earliest, formula: "addBusinessDays(date($now, 'America/Sao_Paulo'), 2)" }
    - id: ask
      type: parallel
      config:
        branches:
          - name: credit
            definition: { steps: [{ id: erp, type: grpc-request, config: { connection: erp, method: erp.v1.Credit/GetLimit, request: { taxId: '{{taxId}}' }, saveAs: credit } }] }
          - name: fraud
            definition: { steps: [{ id: risk, type: http-request, config: { connection: risk, method: GET, url: '/score?email={{email}}', saveAs: fraud } }] }
    - id: check
      type: parallel # Every branch runs to its end, so the violations of both come back together.
      config:
        branches:
          - name: address
            definition: { steps: [{ id: shared, type: call-pipeline, config: { pipeline: address } }] }
          - name: order
            definition:
              steps:
                - id: rules
                  type: rules
                  config:
                    rules:
                      - { code: EMAIL, field: email, conditions: { formula: "matches(email, '^[^@ ]+@[^@ ]+$')" }, message: Give an e-mail address }
                      - { code: TAX_ID, field: taxId, conditions: { formula: 'taxId.length in [11, 14]' }, message: A tax id has 11 or 14 digits }
                      - { code: QUANTITY, each: { items: items, as: item }, field: 'items[{{$index}}].quantity', conditions: { formula: item.quantity > 0 }, message: '{{item.sku}} has no quantity' }
                      - { code: TOO_SOON, field: deliverOn, conditions: { formula: deliverOn >= earliest }, message: 'Delivery starts on {{earliest}}' }
                      - { code: MAX_TOTAL, field: items, conditions: { formula: total <= $vars.MAX_TOTAL }, message: 'Orders end at {{vars.MAX_TOTAL}}' }
                      - { code: CREDIT, field: taxId, conditions: { formula: total <= credit.body.limit }, message: The credit limit is too low }
                      - { code: REVIEW, field: email, severity: warning, conditions: { formula: fraud.body.score < 0.8 }, message: The order will be reviewed }
    - id: freight
      type: decision-table
      config:
        inputs:
          - { name: state, type: text, from: address.state }
          - { name: weight, type: number, formula: 'sum(items.map(i, i.weight * i.quantity))' }
          - { name: tier, type: text, from: tier }
        outputs: [{ name: freight, type: number, target: freight }, { name: discount, type: number, target: discount }]
        rowsFile: freight.csv
    - { id: pace, type: quota, config: { name: orders, key: '{{taxId}}', max: 5, window: 1h, code: TOO_MANY, message: At most 5 orders an hour } }
