kind: webhook
key: erp
scheme: standard-webhooks
eventTypeField: type
eventTypePrefix: erp.
resources: ['order:{{reference}}']
