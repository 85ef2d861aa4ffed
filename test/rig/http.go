package rig

import (
	"fmt"
	"io"
	"net/http"
)

// send returns the body of a successful response.
func send(request *http.Request) (string, error) {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return "", fmt.Errorf("%s %s: %s: %s", request.Method, request.URL, response.Status, body)
	}
	return string(body), err
}
