module hms-operator.io/hms-operator

go 1.26.0
