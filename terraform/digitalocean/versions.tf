terraform {
  required_version = ">= 1.9"

  required_providers {
    digitalocean = {
      source  = "digitalocean/digitalocean"
      version = ">= 1.20, < 3"
    }
    local = {
      source  = "hashicorp/local"
      version = ">= 1.4, < 3"
    }
  }
}
