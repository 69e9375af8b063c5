// A CSI driver whose volumes are directories, for the real external-provisioner to make and erase.
//
// Usage: csi SOCKET DIRECTORY
package main

import (
	"context"
	"log"
	"net"
	"os"
	"path/filepath"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
)

type driver struct {
	spec.UnimplementedIdentityServer
	spec.UnimplementedControllerServer
	root string
}

func (driver) Probe(context.Context, *spec.ProbeRequest) (*spec.ProbeResponse, error) {
	return &spec.ProbeResponse{}, nil
}

func (driver) GetPluginInfo(context.Context, *spec.GetPluginInfoRequest) (*spec.GetPluginInfoResponse, error) {
	return &spec.GetPluginInfoResponse{Name: "directories.example.com", VendorVersion: "1"}, nil
}

func (driver) GetPluginCapabilities(context.Context, *spec.GetPluginCapabilitiesRequest) (*spec.GetPluginCapabilitiesResponse, error) {
	service := &spec.PluginCapability_Service{Type: spec.PluginCapability_Service_CONTROLLER_SERVICE}
	capability := &spec.PluginCapability{Type: &spec.PluginCapability_Service_{Service: service}}
	return &spec.GetPluginCapabilitiesResponse{Capabilities: []*spec.PluginCapability{capability}}, nil
}

func (driver) ControllerGetCapabilities(context.Context, *spec.ControllerGetCapabilitiesRequest) (*spec.ControllerGetCapabilitiesResponse, error) {
	rpc := &spec.ControllerServiceCapability_RPC{Type: spec.ControllerServiceCapability_RPC_CREATE_DELETE_VOLUME}
	capability := &spec.ControllerServiceCapability{Type: &spec.ControllerServiceCapability_Rpc{Rpc: rpc}}
	return &spec.ControllerGetCapabilitiesResponse{Capabilities: []*spec.ControllerServiceCapability{capability}}, nil
}

func (d driver) CreateVolume(_ context.Context, request *spec.CreateVolumeRequest) (*spec.CreateVolumeResponse, error) {
	path := filepath.Join(d.root, request.GetName())
	volume := &spec.Volume{
		VolumeId:      request.GetName(),
		CapacityBytes: request.GetCapacityRange().GetRequiredBytes(),
		VolumeContext: map[string]string{"path": path},
	}
	return &spec.CreateVolumeResponse{Volume: volume}, os.MkdirAll(path, 0o700)
}

func (d driver) DeleteVolume(_ context.Context, request *spec.DeleteVolumeRequest) (*spec.DeleteVolumeResponse, error) {
	root, err := os.OpenRoot(d.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return &spec.DeleteVolumeResponse{}, root.RemoveAll(request.GetVolumeId())
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: csi SOCKET DIRECTORY")
	}
	listener, err := net.Listen("unix", os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	server := grpc.NewServer()
	spec.RegisterIdentityServer(server, driver{})
	spec.RegisterControllerServer(server, driver{root: os.Args[2]})
	log.Fatal(server.Serve(listener))
}
