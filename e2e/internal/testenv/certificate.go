package testenv

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"
)

// Certificate is a key pair, in memory and in files.
type Certificate struct {
	CertFile, KeyFile string
	TLS               tls.Certificate
}

// NewAuthority makes a self-signed certificate authority.
func NewAuthority(t testing.TB) Certificate {
	t.Helper()
	return sign(t, &x509.Certificate{
		Subject: pkix.Name{
			CommonName: "test-ca",
		},
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	}, nil)
}

// Issue signs a certificate that serves on loopback and on any more addresses, and authenticates a client as name.
func (ca Certificate) Issue(t testing.TB, name string, more ...net.IP) Certificate {
	t.Helper()
	return sign(t, &x509.Certificate{
		Subject:     pkix.Name{CommonName: name},
		DNSNames:    []string{"localhost"},
		IPAddresses: append(more, net.IPv4(127, 0, 0, 1)),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, &ca.TLS)
}

func sign(t testing.TB, template *x509.Certificate, issuer *tls.Certificate) Certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Must(t, err)
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	certDER, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	Must(t, err)
	keyDER, err := x509.MarshalECPrivateKey(key)
	Must(t, err)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER})
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	Must(t, err)
	return Certificate{
		CertFile: WriteFile(t, "tls.crt", string(certPEM)),
		KeyFile:  WriteFile(t, "tls.key", string(keyPEM)),
		TLS:      pair,
	}
}
