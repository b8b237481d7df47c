package main

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/types/known/durationpb"

	commonv1 "penstock/gen/go/penstock/common/v1"
	executorv1 "penstock/gen/go/penstock/executor/v1"
)

const (
	deadline = 10 * time.Second
	// One wait. A run can last for weeks, and no connection does.
	oneWait = 20 * time.Second
)

// Config says where Penstock is, and how to call it.
type Config struct {
	Gate, Runner string
	APIKey       string
	TLS          bool
	// The text of service-config.json: round robin, and retries in an outage or under overload.
	ServiceConfig string
}

// Penstock is a client that is set up for a cluster. Make one, and keep it for the life of the process.
type Penstock struct {
	gate   executorv1.GateServiceClient
	runs   executorv1.DurableRunServiceClient
	apiKey string
}

// New makes a client, which connects at its first call.
func New(config Config) (*Penstock, error) {
	transport := insecure.NewCredentials()
	if config.TLS {
		transport = credentials.NewTLS(nil)
	}
	// The default of two minutes can outlast a whole rollout.
	reconnection := backoff.DefaultConfig
	reconnection.MaxDelay = 2 * time.Second
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(transport),
		grpc.WithDefaultServiceConfig(config.ServiceConfig),
		grpc.WithDisableServiceConfig(),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnection, MinConnectTimeout: 5 * time.Second}),
		// Notices a node that has vanished without closing its connections.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 5 * time.Second}),
		// A call waits for a connection within its deadline, and takes a payload of 4 MiB with its run.
		grpc.WithDefaultCallOptions(grpc.WaitForReady(true), grpc.MaxCallRecvMsgSize(16<<20)),
	}
	gate, gateErr := grpc.NewClient("dns:///"+config.Gate, options...)
	runner, runnerErr := grpc.NewClient("dns:///"+config.Runner, options...)
	if err := errors.Join(gateErr, runnerErr); err != nil {
		return nil, err
	}
	return &Penstock{
		gate:   executorv1.NewGateServiceClient(gate),
		runs:   executorv1.NewDurableRunServiceClient(runner),
		apiKey: config.APIKey,
	}, nil
}

// AskGate gives the verdict and the run. After an error there is none, and nothing may be saved.
func (p *Penstock) AskGate(ctx context.Context, trigger string, data any) (*executorv1.RunGateResponse, error) {
	input, err := json.Marshal(data)
	if err != nil {
		return nil, err
	}
	ctx, cancel := p.call(ctx, deadline)
	defer cancel()
	return p.gate.RunGate(ctx, &executorv1.RunGateRequest{
		Trigger: trigger, InputJson: string(input), RequirePipeline: true,
	})
}

// StartRun gives the run's id. The key makes a retry, by gRPC or by you, start nothing more.
func (p *Penstock) StartRun(ctx context.Context, pipeline string, data any, idempotencyKey string) (string, error) {
	input, err := json.Marshal(data)
	if err != nil {
		return "", err
	}
	ctx, cancel := p.call(ctx, deadline)
	defer cancel()
	started, err := p.runs.StartRun(ctx, &executorv1.StartRunRequest{
		Pipeline: pipeline, InputJson: string(input), IdempotencyKey: idempotencyKey,
	})
	return started.GetRun().GetId(), err
}

// WaitRun gives the run once it has ended.
func (p *Penstock) WaitRun(ctx context.Context, runID string) (*commonv1.Run, error) {
	request := &executorv1.WaitRunRequest{
		Run: &executorv1.WaitRunRequest_RunId{RunId: runID}, Timeout: durationpb.New(oneWait),
	}
	for {
		callCtx, cancel := p.call(ctx, deadline+oneWait)
		answer, err := p.runs.WaitRun(callCtx, request)
		cancel()
		if err != nil {
			return nil, err
		}
		switch answer.GetRun().GetStatus() {
		case commonv1.RunStatus_RUN_STATUS_SUCCEEDED, commonv1.RunStatus_RUN_STATUS_FAILED,
			commonv1.RunStatus_RUN_STATUS_CANCELLED, commonv1.RunStatus_RUN_STATUS_KILLED:
			return answer.GetRun(), nil
		}
	}
}

func (p *Penstock) call(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+p.apiKey), timeout)
}
