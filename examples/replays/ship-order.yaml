key: ship-order
trigger: event.OrderPaid
definition:
  nodes:
    - id: reserve
      type: set-status
      config: { statusTag: info, name: Reserved, immediate: true }
    - id: book-carrier
      type: transform
      onError: branch
      config:
        set: [{ target: carrier, template: '{{vars.CARRIER}}' }]
    - id: ship
      type: set-status
      config: { statusTag: success, name: Shipped }
    - id: release
      type: set-status
      config: { statusTag: info, name: Released, immediate: true }
    - id: give-up
      type: fail
      config: { message: No carrier could be booked. }
  edges:
    - { from: reserve, to: book-carrier }
    - { from: book-carrier, to: ship }
    - { from: book-carrier, to: release, branch: error }
    - { from: release, to: give-up }
