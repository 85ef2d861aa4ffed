apiVersion: v2
name: metastore
description: Lets the first install of hms-operator hold a HiveMetastore
version: 0.0.0
