// The baseline: a webhook that decodes a review and allows it. It does not even decode the objects.
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"os"
)

type kind struct{ Group, Version, Kind string }

type review struct {
	APIVersion, Kind string
	Request          struct {
		UID, SubResource, Name, Namespace, Operation string
		Kind                                         kind
		UserInfo                                     struct {
			Username string
			Groups   []string
		}
		Object, OldObject json.RawMessage
	}
}

type response struct {
	UID     string `json:"uid"`
	Allowed bool   `json:"allowed"`
}

type answer struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Response   response `json:"response"`
}

func allow(writer http.ResponseWriter, request *http.Request) {
	var sent review
	if err := json.NewDecoder(request.Body).Decode(&sent); err != nil {
		http.Error(writer, err.Error(), http.StatusBadRequest)
		return
	}
	writer.Header().Set("Content-Type", "application/json")
	json.NewEncoder(writer).Encode(answer{sent.APIVersion, sent.Kind, response{sent.Request.UID, true}})
}

// Arguments: the address, and a directory with tls.crt and tls.key.
func main() {
	// As ownerguard, so that both get the same connections from the API server.
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	server := http.Server{Addr: os.Args[1], Handler: http.HandlerFunc(allow), Protocols: &protocols}
	log.Fatal(server.ListenAndServeTLS(os.Args[2]+"/tls.crt", os.Args[2]+"/tls.key"))
}
