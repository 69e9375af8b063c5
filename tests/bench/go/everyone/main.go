// Stands in for an API server in which every ConfigMap exists, with its name as its UID.
package main

import (
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"
)

// Argument: the address.
func main() {
	http.HandleFunc("/api/v1", func(writer http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(writer, `{"groupVersion":"v1","resources":[{"name":"configmaps","kind":"ConfigMap","namespaced":true}]}`)
	})
	http.HandleFunc("/api/v1/namespaces/{ns}/configmaps", func(writer http.ResponseWriter, request *http.Request) {
		name := strings.TrimPrefix(request.FormValue("fieldSelector"), "metadata.name=")
		fmt.Fprintf(writer, `{"kind":"PartialObjectMetadataList","items":[{"metadata":{"name":%[1]q,"uid":%[1]q,"namespace":%q}}]}`,
			name, request.PathValue("ns"))
	})
	log.Fatal(http.ListenAndServe(os.Args[1], nil))
}
