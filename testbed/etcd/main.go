// A current etcd for the tests and the benchmark, as conda-forge packages only 3.4.16. With that one the API server
// reads consistent lists from etcd; with this one, as in production, it waits for its watch cache.
package main

import (
	"flag"
	"log"
	"net/url"

	"go.etcd.io/etcd/server/v3/embed"
)

func urlFlag(name string, target *[]url.URL) {
	flag.Func(name, "one URL", func(text string) error {
		parsed, err := url.Parse(text)
		if err == nil {
			*target = []url.URL{*parsed}
		}
		return err
	})
}

// It takes those of etcd's flags that the test bed passes, and runs until it is killed.
func main() {
	config := embed.NewConfig()
	config.LogLevel = "warn"
	flag.StringVar(&config.Dir, "data-dir", "", "where to keep the data")
	flag.StringVar(&config.InitialCluster, "initial-cluster", "", "default=PEER_URL")
	flag.BoolVar(&config.UnsafeNoFsync, "unsafe-no-fsync", false, "never wait for the disk")
	urlFlag("listen-client-urls", &config.ListenClientUrls)
	urlFlag("advertise-client-urls", &config.AdvertiseClientUrls)
	urlFlag("listen-peer-urls", &config.ListenPeerUrls)
	urlFlag("initial-advertise-peer-urls", &config.AdvertisePeerUrls)
	flag.Parse()

	server, err := embed.StartEtcd(config)
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(<-server.Err())
}
