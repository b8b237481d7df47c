kind: webhook
key: whatsapp
scheme: meta
eventType: whatsapp.changed
