key: open-tickets
name: Open a ticket for each WhatsApp message
trigger: whatsapp.changed
definition:
  nodes:
    - id: entries
      type: for-each
      config:
        items: entry
        as: account
        definition:
          nodes:
            - id: changes
              type: for-each
              config:
                items: account.changes
                as: change
                definition:
                  nodes:
                    # Meta also reports that a message was delivered or read, which needs no ticket.
                    - id: has-messages
                      type: if
                      config:
                        conditions: { field: change.value.messages, op: exists }
                    - id: messages
                      type: for-each
                      config:
                        items: change.value.messages
                        as: message
                        definition:
                          nodes:
                            - id: open-ticket
                              type: http-request
                              config:
                                method: POST
                                url: '{{vars.HELPDESK_URL}}/tickets'
                                headers: { Content-Type: application/x-www-form-urlencoded }
                                body:
                                  queue: '{{$event.query.queue}}'
                                  phone: '{{message.from}}'
                                  messageId: '{{message.id}}'
                  edges:
                    - { from: has-messages, branch: then, to: messages }
