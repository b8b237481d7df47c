import { agentNode } from './agent';
import { applyOrderStatusNode } from './apply-order-status';
import { approvalNode } from './approval';
import { callPipelineNode } from './call-pipeline';
import { decisionTableNode } from './decision-table';
import { emitEventNode } from './emit-event';
import { failNode } from './fail';
import { forEachNode } from './for-each';
import { grpcRequestNode } from './grpc-request';
import { httpRequestNode } from './http-request';
import { ifNode } from './if';
import type { NodeType } from './node-type';
import { notifyNode } from './notify';
import { parallelNode } from './parallel';
import { quotaNode } from './quota';
import { recordMeasureNode } from './record-measure';
import { rulesNode } from './rules';
import { setStatusNode } from './set-status';
import { setSubjectKeyNode } from './set-subject-key';
import { startNode } from './start';
import { switchNode } from './switch';
import { transformNode } from './transform';
import { validateNode } from './validate';
import { waitNode } from './wait';
import { waitForEventNode } from './wait-for-event';

export const NODE_TYPES: ReadonlyMap<string, NodeType> = new Map(
  [
    startNode,
    validateNode,
    rulesNode,
    ifNode,
    switchNode,
    decisionTableNode,
    transformNode,
    setStatusNode,
    emitEventNode,
    failNode,
    forEachNode,
    parallelNode,
    callPipelineNode,
    httpRequestNode,
    grpcRequestNode,
    quotaNode,
    setSubjectKeyNode,
    applyOrderStatusNode,
    recordMeasureNode,
    waitNode,
    waitForEventNode,
    approvalNode,
    notifyNode,
    agentNode,
  ].map((node) => [node.type, node]),
);
