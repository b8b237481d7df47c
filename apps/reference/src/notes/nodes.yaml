# The words of docs/reference/graphs/nodes.md. The generator checks the fields and the examples
# against each node's schema, which also says what is required and what the choices are.
start:
  about: A `start` node marks where a run begins. Without one, the run begins at the one node that no edge enters. You need one if there is no such node, as in a cycle, or if there are several.
  example: |
    - { id: start, type: start }

validate:
  about: |
    A `validate` node rejects the run unless a condition holds. It stops at that one fault. To report several faults at once, use [`rules`](#rules).

    With `onError: continue`, a run would pass although it breaks the rule, so saving such a node gives a warning.
  example: |
    - id: limit
      type: validate
      config:
        conditions: { field: refund.amount, op: lte, value: 500 }
        message: 'A refund of {{refund.amount}} is over the limit'
  fields:
    conditions: The [condition](conditions.md) that must hold. If it is unknown, the run is rejected too.
    message: A template for the reason. By default, the reason names the condition that did not hold.
    code: The code of the [violation](rules.md#violations). The default is the node's id.
    field: A template that names the part of the input which is at fault.

rules:
  about: A `rules` node tries every rule in a list, and reports all the violations at once. [Rules and quotas](rules.md) has the details.
  example: |
    - id: checks
      type: rules
      config:
        rules:
          - { code: MIN_TOTAL, conditions: { formula: order.total >= 50 } }
          - { code: NO_EMAIL, conditions: { field: order.email, op: exists } }
  fields:
    rules: The list of [rules](rules.md#the-fields-of-a-rule).

if:
  about: |
    An `if` node chooses between two paths. Give its edges the branches `then` and `else`.

    A comparison with a field that is absent is false, so the run takes `else`. Write the condition so that `else` is the careful path: release an order if its total is at most the limit, and otherwise ask.
  example: |
    - id: abroad
      type: if
      config:
        conditions: { field: order.country, op: ne, value: BR }
  fields:
    conditions: The [condition](conditions.md) that decides. If it is [unknown](conditions.md#unknown), the branch is `unknown`.

switch:
  about: A `switch` node chooses among several paths. It takes the first case that matches. If a case before that one is [unknown](conditions.md#unknown), the branch is `unknown`.
  example: |
    - id: size
      type: switch
      config:
        cases:
          - { label: large, when: { field: order.total, op: gte, value: 1000 } }
          - { label: medium, when: { field: order.total, op: gte, value: 100 } }
  fields:
    cases: A list of `{ label, when }`, where `when` is a condition.
  branches: the `label` of each case, `default` if none matches, and `unknown`

decision-table:
  about: A `decision-table` node looks up values by several inputs at once. [Decision tables](tables.md) has the details.
  example: |
    - id: freight
      type: decision-table
      config:
        inputs: [{ name: state, type: text, from: order.state }]
        outputs: [{ name: freight, type: number, target: order.freight }]
        rows:
          - { state: [SP, RJ], freight: 12.5 }
          - { state: AM, freight: 80 }
  fields:
    inputs: The columns to look up by. Each has a `name`, a `type` and a [source](data.md#sources).
    outputs: The columns to write. Each has a `name`, a `type` and a `target` path.
    rows: The rows, each with a [cell](tables.md#cells) under the name of a column. Give either this or `rowsFile`.
    rowsFile: A CSV or `.xlsx` file that holds the rows. Only the `penstock` command reads it.
    hit: What happens if [several rows match](tables.md#when-several-rows-match). The default is `unique`.

transform:
  about: A `transform` node changes the run's data. [Sources](data.md#sources) says where its values can come from.
  example: |
    - id: tidy
      type: transform
      config:
        set:
          - { target: order.email, formula: lower(trim(order.email)) }
        unset: [order.internalNote]
  fields:
    set: A list of values to write, in order. Each has a `target` path and one source. Give this, `unset` or both.
    unset: A list of paths to remove afterwards.

set-status:
  about: |
    A `set-status` node adds a line to the run's `statusEntries`. A durable run writes those lines to its [subject](../runs/events.md#subjects) when it succeeds.
    A gate only returns them, because its caller may still decide not to save the order. If a run has no subject, its lines stay with the run alone.
  example: |
    - id: sent
      type: set-status
      config: { statusTag: success, name: Sent to the ERP }
  fields:
    statusTag: A short tag for programs, such as `success`.
    name: A template for the text that people read.
    phase: The part of the process that the status belongs to, in your own words.
    immediate: If this is true, a durable run writes the status at once, and it stays even if the run then fails.

emit-event:
  about: |
    An `emit-event` node adds an [event](../runs/events.md) to the run's `emittedEvents`. A durable run publishes those when it succeeds.
    A gate only returns them, because its caller may still decide not to save the order.
  example: |
    - id: announce
      type: emit-event
      config: { eventType: OrderChecked, payloadFrom: order }
  fields:
    eventType: The type of the event.
    payload: A constant payload. The default is `{}`.
    payloadFrom: The path of the payload, in place of a constant one.

fail:
  about: A `fail` node ends the run as failed, whatever its `onError` says. It is often the last node of an error path.
  example: |
    - id: give-up
      type: fail
      config: { message: 'Order {{order.id}} is on hold', errorClass: credit_hold }
  fields:
    message: A template for the reason.
    errorClass: The run's [error class](definitions.md#error-classes). The default is that of the last failure that the run handled, or else `failed`.

for-each:
  about: A `for-each` node runs an inner graph once for each element of a list. [Nested graphs](nested.md#for-each) has the details.
  example: |
    - id: each-line
      type: for-each
      config:
        items: order.items
        as: item
        definition:
          steps:
            - id: reserve
              type: http-request
              config: { connection: stock, method: POST, url: '/reserve/{{item.sku}}' }
  fields:
    items: The path of the list.
    as: The name under which the inner graph sees the element.
    definition: The inner graph.
    resultFrom: The path of each element's result, read when its inner graph has ended. The default is the element itself.
    saveAs: The path that receives the list of results.
    concurrency: How many elements run at the same time. The default is 1, and the most is 100.

parallel:
  about: A `parallel` node runs several graphs at the same time, and waits for all of them. [Nested graphs](nested.md#parallel) has the details.
  example: |
    - id: ask
      type: parallel
      config:
        branches:
          - name: credit
            definition:
              steps:
                - id: erp
                  type: http-request
                  config: { connection: erp, method: GET, url: /credit, saveAs: credit }
          - name: fraud
            definition:
              steps:
                - id: score
                  type: http-request
                  config: { connection: risk, method: GET, url: /score, saveAs: fraud }
  fields:
    branches: Up to 100 of `{ name, definition }`.

call-pipeline:
  about: A `call-pipeline` node runs another pipeline and waits for its output. [Nested graphs](nested.md#call-pipeline) has the details.
  example: |
    - id: address
      type: call-pipeline
      config: { pipeline: check-address, inputFrom: order.address }
  fields:
    pipeline: The key of the pipeline to run.
    inputFrom: The path of the object that is its input. The default is the whole data.
    handler: The handler to call, if the pipeline is code. The default is `run`, which is also a graph's only handler.
    saveAs: The path that receives its output.

http-request:
  about: An `http-request` node calls another system over HTTP, and fails unless the status is 2xx. [HTTP requests](http.md) has the details.
  example: |
    - id: ask-erp
      type: http-request
      config:
        connection: erp
        method: POST
        url: '/customers/{{order.customerId}}/credit-checks'
        body: { amount: '{{order.total}}' }
        saveAs: credit
  fields:
    method: The HTTP method.
    url: A template for an http or https URL, which may start with `{{vars.NAME}}`. With a `connection`, it may be a path or a [link](http.md#following-a-link).
    connection: The name of a [connection](http.md#connections), which gives the base URL and the authentication.
    headers: The names and values of headers. You cannot set those that frame the message, such as `Host`.
    body: Any JSON value, in which every string is a template.
    bodyType: How the body is written. The default [follows the `Content-Type`](http.md#bodies).
    saveAs: The path that receives the [reply](http.md#replies), as `{ status, headers, body }`.
    timeoutMs: The time allowed for the whole exchange. The default is 10,000, and the most is 30,000.

grpc-request:
  about: A `grpc-request` node calls a unary gRPC method, and fails unless the status is `OK`. [gRPC requests](grpc.md) has the details.
  example: |
    - id: reserve
      type: grpc-request
      config:
        connection: stock
        method: shop.v1.Stock/Reserve
        request: { orderId: '{{order.id}}' }
        saveAs: stock
  fields:
    connection: The name of a [connection](http.md#connections). An `https` base URL uses TLS, and an `http` one does not.
    method: The full name of the service, a slash, and the method.
    request: The message in protobuf's JSON form. Every string in it is a template.
    metadata: The names and values of metadata. The values are templates, and must be ASCII.
    saveAs: The path that receives the reply, as `{ body, metadata }`.
    timeoutMs: The deadline of the call. The default is 10,000, and the most is 30,000.

quota:
  about: A `quota` node limits how often something may happen, or how much of it. [Quotas](rules.md#quotas) has the details.
  example: |
    - id: pace
      type: quota
      config: { name: orders, key: '{{order.customerId}}', max: 5, window: 1h }
  fields:
    name: The name of the quota. Nodes with the same name and window share their counts, in every graph of the organization.
    key: A template for what is counted, such as a customer. Each key has its own count. An absent or blank value fails the step.
    max: 'The most that can be taken in any one window. It is a number, or a [source](data.md#sources) such as `{ from: $vars.MAX }`.'
    window: 'A length of time such as `30s`, `15m`, `1h` or `7d`, up to `366d`. The window slides: what was taken counts until it is that old.'
    amount: 'What one run takes, as a number or a source. The default is 1. With `{ from: order.total }`, the quota limits money and not orders.'
    message: A template for the violation's message.
    code: The violation's code. The default is the node's id.

set-subject-key:
  about: A `set-subject-key` node gives the run's [subject](../runs/events.md#subjects) another name at once, such as the number that an ERP has assigned to an order.
  example: |
    - id: remember
      type: set-subject-key
      config: { key: externalCode, from: erp.body.number }
  fields:
    key: The name of the key.
    from: The path of its value.

apply-order-status:
  about: |
    An `apply-order-status` node finds a [subject](../runs/events.md#subjects) of the type `order` by one of its keys, and adds a line to its status history.
    Use it when a partner's webhook names the order by the partner's own number. The step fails if the value at `matchFrom` or `identifierFrom` is absent.
  example: |
    - id: invoiced
      type: apply-order-status
      config: { matchFrom: data.number, statusTag: success, name: Invoiced }
  fields:
    matchField: The key to search by. The default is `externalCode`.
    matchFrom: The path of the value that the key must have. The default is the path with the same name as `matchField`.
    statusTag: A short tag for programs, such as `success`.
    name: A template for the text that people read.
    identifierFrom: The path of a value to store as the line's `identifier`, such as an invoice number.

record-measure:
  about: |
    A `record-measure` node records a [measure](../runs/measures.md), which is a business number such as what was paid. Give its value with exactly one of `value`, `from` and `formula`.
  example: |
    - id: paid
      type: record-measure
      config:
        name: paid
        from: payment.amount
        subject: { type: order, id: '{{payment.orderId}}' }
  fields:
    name: The measure's name.
    value: A number, or a template that gives one.
    from: The path of the value.
    formula: A formula for the value.
    id: A template for the measure's id. A repeated id changes nothing. By default, each step has its own.
    subject: The `type` and `id` of the subject that it is about, as templates. The default is the run's subject or, if it has none, the run.
    runId: A template for the id of the run that it is about, in the place of a subject.

wait:
  about: A `wait` node pauses the run. A waiting run holds no process, so it can wait for months.
  example: |
    - id: cool-off
      type: wait
      config: { durationMs: 3600000 }
  fields:
    durationMs: How long to wait. Give either this or `until`.
    until: When to go on. It is an ISO 8601 instant, a path to one, or a template that gives one.

wait-for-event:
  about: A `wait-for-event` node waits until an event or a webhook names a [resource](../runs/events.md#resources). [Waiting for an event](../runs/events.md#waiting-for-an-event) has the details.
  example: |
    - id: paid
      type: wait-for-event
      config: { resource: 'order:{{order.id}}', types: [PaymentReceived], timeoutMs: 172800000, saveAs: payment }
  fields:
    resource: A template for the resource that the event must name.
    types: The types of event to wait for. By default, any type will do.
    timeoutMs: How long to wait. By default, there is no limit.
    saveAs: Where to put the event, as `{ eventId, type, payload }`.

approval:
  about: An `approval` node opens an approval request, and waits until people have chosen an action. [Approval requests](../people/approvals.md#in-a-graph) has the details.
  example: |
    - id: ask-finance
      type: approval
      config:
        title: 'Refund {{refund.amount}}?'
        assignees: ['group:finance']
        saveAs: decision
  fields:
    title: A template for the question.
    message: A template for more text below it.
    actions: Up to 10 buttons, each an id or `{ id, label, style }`. The default is `approve` and `deny`.
    assignees: Who may answer, as mail addresses, `group:NAME` or `role:NAME`. By default, anyone with `request:answer` may.
    quorum: How many people must choose the same action. The default is 1.
    denyQuorum: How many people must deny it. The default is 1.
    requester: A template for the person who may not approve it.
    responseSchema: A JSON Schema for [data that people must fill in](../people/approvals.md#asking-for-data).
    widget: A [page](../people/widgets.md#a-page-that-answers) on which people answer.
    surfaces: More [chats, mailboxes or webhooks](../people/messages.md#surfaces) in which to show it.
    expiresInMs: How long people have. The default is 168 hours, and `null` means for ever.
    remindAfterMs: When to remind those who have not answered.
    escalate: '`{ afterMs, to }` adds more assignees after that time.'
    about: The [contexts](../agents/contexts.md#about) with which the chat's agent answers a reply to it.
    saveAs: The path that receives the answer.
  branches: the id of each action, and `expired`

notify:
  about: A `notify` node queues a message for a chat, a mailbox or a webhook. [Messages](../people/messages.md) has the details.
  example: |
    - id: tell-sales
      type: notify
      config: { text: 'Order {{order.id}} has shipped', parseMode: plain }
  fields:
    text: A template for the message. A value that is filled in is shown as text, and never read as markup.
    parseMode: How the text is formatted.
    surface: The [chat, mailbox or webhook](../people/messages.md#surfaces) to send it to.
    chatId: A Telegram chat to send it to, by the bot of the status surface.
    to: The [named surface](../people/messages.md#surfaces) to send it to, or `owner` for the members with that role. The default is `ops`.
    buttons: Rows of link buttons, each `{ kind, text, url }`.
    about: The [contexts](../agents/contexts.md#about) with which the chat's agent answers a reply to it.

agent:
  about: An `agent` node gives a prompt to a model, and waits for its answer. It needs a worker. [Agents](../agents/agents.md#the-agent-node) has the details.
  example: |
    - id: classify
      type: agent
      config:
        prompt: 'How urgent is this ticket, from 1 to 5? {{ticket.text}}'
        outputSchema: { type: object, properties: { urgency: { type: integer } } }
        saveAs: triage
  fields:
    prompt: A template for what the agent is asked.
    agent: '[Which agent answers](../agents/agents.md#a-turn), as `{ name, role, modelRef, repo, recreate, ephemeral }`.'
    outputSchema: The JSON Schema of an object that the answer must fit.
    outputCorrections: How many times an answer that does not fit is sent back. The default is 1.
    maxSteps: The most model calls that the turn may make.
    skills: The skills to use in place of the role's.
    auth: "`{ capabilities }` narrows the scenario's tools to those names, patterns or permissions."
    interactive: If this is true, the agent can ask a person a question.
    reach: The [contexts](../agents/contexts.md) that the agent is given.
    entity: A template for the entity, such as a ticket's id, of the one keyed context in reach.
    saveAs: The path that receives the structured output, or else the answer's text.
